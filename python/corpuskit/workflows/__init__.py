"""Operations that compose several steps."""
