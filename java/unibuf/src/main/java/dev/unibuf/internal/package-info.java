/** For unibuf's own optional artifacts. Nothing here is public API, and all of it may change. */
@NullMarked
package dev.unibuf.internal;

import org.jspecify.annotations.NullMarked;
