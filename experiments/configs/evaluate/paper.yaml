# The TCA-GAN paper's tables I and II, with the bundled model beside them.
extends: controls
substitute: substitute-paper
attacks:
  FGSM: {class_path: faceveil.attacks.gradient.FGSM}
  PGD: {class_path: faceveil.attacks.gradient.PGD}
  DIM: {class_path: faceveil.attacks.gradient.DIM}
  TIM: {class_path: faceveil.attacks.gradient.TIM}
  ILA: {class_path: faceveil.attacks.gradient.ILA}
  APGD: {class_path: faceveil.attacks.apgd.APGD}
  TCA-GAN: {model: tcagan-paper}
  TCA-GAN without PRM: {model: tcagan-paper, post_regularization: false}
  DIM on bundled substitutes: {class_path: faceveil.attacks.gradient.DIM, init_args: {substitute: substitutes}}
  bundled: {model: strong}
reference: TCA-GAN
comparisons: [raw, equal]
channels: [direct, jpeg75, halved]
detailed: [direct, jpeg75, halved]
