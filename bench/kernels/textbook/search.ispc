export void first_alarm(uniform float limit, uniform const float x[], uniform int64 n, uniform int64 result[]) {
  uniform int i = 0;
  while (i + programCount <= n && none(abs(x[i + programIndex]) > limit)) i += programCount;
  while (i < n && !(abs(x[i]) > limit)) i++;
  result[0] = i < n ? i : -1;
}

export void field_end(uniform const uint8 text[], uniform int64 n, uniform int64 result[]) {
  uniform int i = 0;
  for (; i + programCount <= n; i += programCount) {
    const uint8 letter = text[i + programIndex];
    if (any(or (letter == (uint8)44, letter == (uint8)10))) break;
  }
  while (i < n && text[i] != 44 && text[i] != 10) i++;
  result[0] = i;
}

export void narrow_ascii(uniform const uint16 wide[], uniform uint8 bytes[], uniform int64 n, uniform int64 result[]) {
  uniform int i = 0;
  for (; i + programCount <= n; i += programCount) {
    const uint16 letter = wide[i + programIndex];
    if (any(letter > (uint16)127)) break;
    bytes[i + programIndex] = (uint8)letter;
  }
  for (; i < n && wide[i] <= 127; i++) bytes[i] = wide[i];
  result[0] = i;
}

export void all_close(uniform double tolerance, uniform const double a[], uniform const double b[], uniform int64 n,
                      uniform uint8 result[]) {
  uniform int i = 0;
  while (i + programCount <= n && all(abs(a[i + programIndex] - b[i + programIndex]) <= tolerance)) i += programCount;
  while (i < n && abs(a[i] - b[i]) <= tolerance) i++;
  result[0] = i == n ? 1 : 0;
}
