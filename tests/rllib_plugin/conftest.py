import os

# Read when Ray is imported. Without it, a stray call would start Ray outside its namespace.
os.environ["RAY_ENABLE_AUTO_CONNECT"] = "0"
