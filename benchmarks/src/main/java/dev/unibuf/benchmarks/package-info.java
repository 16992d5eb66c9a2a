/** The Java workers that {@code benchmarks/run} sets against each other and against C. */
@NullMarked
package dev.unibuf.benchmarks;

import org.jspecify.annotations.NullMarked;
