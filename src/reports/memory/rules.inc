// The rules on how memory is used.
