"""A Model -> the kernel's records and plans. Families stay unexpanded, and plans are written on demand."""
