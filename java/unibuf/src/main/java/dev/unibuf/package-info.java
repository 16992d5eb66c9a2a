/**
 * CUDA's mapped, managed and mirrored memory as guarded direct buffers.
 *
 * <p>Every byte has either readers or one writer, and the host and each stream take turns. A call
 * that would break that rule is refused with an exception that names the cause, and changes
 * nothing. Start at {@link dev.unibuf.Gpu}.
 *
 * <p>These hold for every method, unless it says otherwise:
 *
 * <ul>
 *   <li>Any thread may call it, and it does not wait for the GPU.
 *   <li>Sizes and offsets are in bytes.
 *   <li>A {@code null} argument throws {@link NullPointerException}, a closed object {@link
 *       IllegalStateException}, and an object of another {@code Gpu} {@link
 *       IllegalArgumentException}.
 *   <li>After a GPU fault, a call that needs the GPU or its results throws {@link
 *       dev.unibuf.DeviceLostException}. Closing still works.
 *   <li>A wait that is interrupted throws {@link dev.unibuf.GpuInterruptedException}.
 * </ul>
 */
@NullMarked
package dev.unibuf;

import org.jspecify.annotations.NullMarked;
