package dev.unibuf.junit;

import java.lang.annotation.Documented;
import java.lang.annotation.ElementType;
import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;
import java.lang.annotation.Target;
import org.junit.jupiter.api.TestTemplate;
import org.junit.jupiter.api.extension.ExtendWith;

/**
 * Marks a test, in place of {@code @Test}, that runs on the GPU if there is one and on the
 * simulator if not. The setting {@code unibuf.backend} overrides that. See {@link GpuExtension} for
 * what it is handed and what is checked.
 *
 * <pre>
 * &#64;GpuTest
 * void memoryStartsZeroed(Gpu gpu) {
 *   try (MappedMemory memory = gpu.allocateMapped(4)) {
 *     assertEquals(0, memory.getInt(0));
 *   }
 * }
 * </pre>
 */
@Documented
@Retention(RetentionPolicy.RUNTIME)
@Target({ElementType.METHOD, ElementType.ANNOTATION_TYPE})
@TestTemplate
@ExtendWith(GpuExtension.class)
public @interface GpuTest {}
