/** JUnit support: tests that are handed a {@code Gpu}, with or without a card. */
@NullMarked
package dev.unibuf.junit;

import org.jspecify.annotations.NullMarked;
