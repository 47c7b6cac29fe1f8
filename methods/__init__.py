"""The built-in methods. Every `Method` subclass with a `name` in this folder is found on its own."""
