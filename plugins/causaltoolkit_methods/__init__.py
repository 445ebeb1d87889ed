"""The built-in methods. Each is a plugin and uses only what a third party may use."""
