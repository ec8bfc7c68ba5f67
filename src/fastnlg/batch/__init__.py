"""Jobs over files, the accumulator, Ray and Spark."""
