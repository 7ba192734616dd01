//! The `mcp` room.
