"""JSON-RPC with one message a line, as spoken on a child's pipes."""

from foureyes.rpc.connection import Connection, ErrorReply, Listener
from foureyes.rpc.frames import FRAME_LIMIT, UNREADABLE, FrameTooLarge

__all__ = ["FRAME_LIMIT", "UNREADABLE", "Connection", "ErrorReply", "FrameTooLarge", "Listener"]
