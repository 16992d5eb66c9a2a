/** unibuf's guarded views as memory segments, which have no 2 GiB limit. */
@NullMarked
package dev.unibuf.foreign;

import org.jspecify.annotations.NullMarked;
