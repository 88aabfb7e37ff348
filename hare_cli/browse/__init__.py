"""The search screen. Only its own threads call the API, and files' text reaches it only as `rich.text.Text`."""
