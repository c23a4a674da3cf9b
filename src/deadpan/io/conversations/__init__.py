"""Chats, mail and transcripts as tables: one row a message, with its writer, time and thread."""

WRITER, TIME, THREAD, TEXT = "writer", "time", "thread", "text"
