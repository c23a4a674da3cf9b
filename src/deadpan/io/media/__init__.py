"""Decode pictures, sound, video and subtitles within the limits."""
