"""The only code that knows a trainer's calling convention."""
