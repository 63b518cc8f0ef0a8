// Stands for a LiteRT that is not out yet, under a name that does not give it
// away.

void LiteRtCreateEnvironment(void) {}
