"""mmpose's own tools/test.py; see --help."""

from mmpose_semi.stock_tools import run_stock_tool

if __name__ == "__main__":
    run_stock_tool("test")
