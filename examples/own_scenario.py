"""A scenario of your own: a forecast of a road's traffic drives some of that traffic away."""

from typing import Any

from frwo.performative import Scenario, box, initialize_params, simulate


def loss(forecast: Any, x: Any, y: None) -> Any:
    """One value for each row, written with torch operations."""
    return (x - forecast).square()


def shift(forecast: Any, noise: Any) -> tuple[Any, None]:
    """The data once a forecast is public. High forecasts also make the traffic erratic."""
    return 6 - 0.5 * forecast + 0.75 * forecast * noise, None


traffic = Scenario(
    theta0=1 + initialize_params(1, seed=0).abs(),
    loss_fn=loss,
    shift_fn=shift,
    proj_fn=box(0, 10),
    noise=lambda rng: rng.standard_normal(5000),
)

if __name__ == "__main__":
    for optimizer in ("RRM", "RGD", "PerfGDReparam", "DFO"):
        run = simulate(traffic, optimizer)
        print(f"{optimizer:14} theta {run.params[0]:.2f}  risk {run.risks[-1]:.2f}  {run.verdict}")
