"""Speed and token figures. `python -m benchmarks` measures the loop; `python -m benchmarks.maps`, reading maps."""
