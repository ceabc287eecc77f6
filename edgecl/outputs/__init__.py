"""Where events go: terminal, JSON lines, DCASE files, MQTT and plots."""
