"""Algorithm 1 on validation batches."""

from typing import Any

from lightning import Callback, Trainer

from faceveil.attacks.post_regularization import post_regularize


class PostRegularization(Callback):
    """Add `regularized` to each validation step's images. List it before the callbacks that measure or draw them."""

    def on_validation_batch_end(self, trainer: Trainer, task: Any, outputs: Any, *_: Any, **__: Any) -> None:
        with trainer.precision_plugin.forward_context():
            outputs["regularized"] = post_regularize(
                task.substitute, outputs["clean"], outputs["protected"], task.generator.epsilon
            )

    on_test_batch_end = on_validation_batch_end
