# Tests the kernels on a runner with no GPU. Set the repository variable SIMTCHECK_WHEEL_URL to where the wheel is.
name: test
on: [push, pull_request]

jobs:
  simulator:
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: "3.11"

      - name: Install
        env:
          WHEEL: ${{ vars.SIMTCHECK_WHEEL_URL }}
        run: pip install torch numpy pytest pytest-xdist hypothesis "$WHEEL"

      - name: Test
        run: pytest --simtcheck --numprocesses auto --junitxml results.xml

      - name: Keep the reports
        if: failure()
        uses: actions/upload-artifact@v4
        with:
          name: results
          path: results.xml
