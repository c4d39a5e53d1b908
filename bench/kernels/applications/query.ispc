export void discounted_revenue(uniform int first_day, uniform int last_day, uniform const int shipped[],
                               uniform const int discount[], uniform const int quantity[], uniform const int64 price[],
                               uniform int64 n, uniform int64 result[]) {
  int64 revenue = 0;
  foreach (i = 0 ... (uniform int) n) {
    const bool in_period = and(shipped[i] >= first_day, shipped[i] < last_day);
    const bool in_band = and(discount[i] >= 5, discount[i] <= 7);
    if (and(and(in_period, in_band), quantity[i] < 24)) revenue += price[i] * discount[i];
  }
  result[0] = reduce_add(revenue);
}

export void refine_selection(uniform float low, uniform float high, uniform const float amount[],
                             uniform const int selected[], uniform int kept[], uniform int64 n, uniform int64 m,
                             uniform int64 result[]) {
  uniform int count = 0;
  foreach (k = 0 ... (uniform int) m) {
    const int row = selected[k];
    const float value = amount[row];
    if (and(value >= low, value <= high)) count += packed_store_active(&kept[count], row);
  }
  result[0] = count;
}

export void bloom_probe(uniform const uint32 filter[], uniform const uint32 key[], uniform uint8 maybe[],
                        uniform int64 n, uniform int64 words) {
  uniform const uint32 last_bit = (uniform uint32)(words * 32 - 1);
  foreach (i = 0 ... (uniform int) n) {
    const uint32 first = key[i] * 0x9E3779B1u;
    const uint32 stride = ((key[i] * 0x85EBCA6Bu) >> 15) | 1;
    uint32 found = 1;
    for (uniform uint32 probe = 0; probe < 4; probe++) {
      const uint32 position = ((first >> 8) + probe * stride) & last_bit;
      found &= filter[(int)(position >> 5)] >> (position & 31);
    }
    maybe[i] = (uint8)found;
  }
}

export void zone_map(uniform const int value[], uniform const uint8 valid[], uniform int64 n,
                     uniform int least_result[], uniform int greatest_result[], uniform int64 nulls_result[]) {
  uniform const uint32* uniform words = (uniform const uint32* uniform)valid;
  int least = 0x7FFFFFFF;
  int greatest = -0x7FFFFFFF - 1;
  int present = 0;
  uniform const int whole = (uniform int)n / 32;
  for (uniform int w = 0; w < whole; w++) {
    foreach (b = 0 ... 32) {
      const int bit = (words[w] >> b) & 1;
      const int v = value[w * 32 + b];
      least = select(bit != 0, min(least, v), least);
      greatest = select(bit != 0, max(greatest, v), greatest);
      present += bit;
    }
  }
  foreach (i = whole * 32 ... (uniform int) n) {
    if ((valid[i >> 3] >> (i & 7)) & 1) {
      least = min(least, value[i]);
      greatest = max(greatest, value[i]);
      present++;
    }
  }
  least_result[0] = reduce_min(least);
  greatest_result[0] = reduce_max(greatest);
  nulls_result[0] = n - reduce_add(present);
}

export void asof_lookup(uniform const int64 changed[], uniform const int64 time[], uniform int version[],
                        uniform int64 n, uniform int64 m) {
  foreach (i = 0 ... (uniform int) n) {
    const int64 when = time[i];
    int low = 0;
    int high = (uniform int)m;
    while (low < high) {
      const int middle = (low + high) >> 1;
      const bool is_earlier = changed[middle] <= when;
      low = select(is_earlier, middle + 1, low);
      high = select(is_earlier, high, middle);
    }
    version[i] = low - 1;
  }
}

export void starts_with(uniform const int offsets[], uniform const uint8 text[], uniform const uint8 prefix[],
                        uniform uint8 matches[], uniform int64 n, uniform int64 bytes, uniform int64 k) {
  foreach (i = 0 ... (uniform int) n) {
    const int start = offsets[i];
    bool same = offsets[i + 1] - start >= (uniform int)k;
    for (uniform int j = 0; j < k; j++) {
      if (same) same = text[start + j] == prefix[j];
    }
    matches[i] = same ? 1 : 0;
  }
}
