# Zhang and Zhao's network on the error levels of MUCT's regions. The paper gives no optimiser or batch size.
model:
  class_path: lightning_modules.detector.DetectorTask
  init_args:
    network:
      class_path: faceveil.networks.detectors.ElaCnn
      init_args: {framing: ela}
    optimization: {lr: 1e-3}
    select_by: loss
data:
  class_path: datamodules.muct.MuctDataModule
  init_args:
    batch_size: 32
trainer:
  max_epochs: 30
  callbacks:
    - class_path: lightning.pytorch.callbacks.EarlyStopping
      init_args: {monitor: val/loss, patience: 3, min_delta: 0.002, check_on_train_epoch_end: false}
    - class_path: callbacks.detector_plots.DetectorPlots
    - class_path: callbacks.sample_images.SampleImages
export_precision: float16
