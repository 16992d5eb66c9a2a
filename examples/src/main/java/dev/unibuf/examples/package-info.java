/** Short programs to start from. {@code scripts/example NAME} runs one. */
@NullMarked
package dev.unibuf.examples;

import org.jspecify.annotations.NullMarked;
