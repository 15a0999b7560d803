"""scikit-learn's callbacks, for the estimators that train in epochs."""

from collections.abc import Callable, Iterator
from typing import Any

from sklearn.callback import with_callbacks

from skemb._estimator.fit import Fit


@with_callbacks
def run_watched(
    estimator: Any,
    epochs: range,
    train: Callable[[int], None],
    current_fit: Callable[[], Fit[Any, Any]],
    X: Any,
    y: Any,
) -> None:
    """Each epoch is a task whose id is its number. `current_fit` runs if a callback asks for it.

    `estimator` has scikit-learn's `CallbackSupportMixin`.
    """
    given = {"estimator": estimator, "X": None if isinstance(X, Iterator) else X, "y": y}
    trained = given | {"reconstruction_attributes": lambda: {"_last_fit": current_fit()}}
    root = estimator._init_callback_context(max_subtasks=epochs.stop, sequential_subtasks=False)
    root.call_on_fit_task_begin(**given)
    for epoch in epochs:
        task = root.subcontext("epoch", task_id=epoch).call_on_fit_task_begin(**given)
        train(epoch)
        if task.call_on_fit_task_end(**trained):
            break
    root.call_on_fit_task_end(**trained)
