package dev.unibuf.junit;

import java.lang.annotation.Documented;
import java.lang.annotation.ElementType;
import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;
import java.lang.annotation.Target;
import org.junit.jupiter.api.TestTemplate;
import org.junit.jupiter.api.extension.ExtendWith;

/**
 * Like {@link GpuTest}, but runs the test on the simulator as a full card and as a limited one,
 * whether or not there is a GPU. With {@link OnCuda} too, it runs on all three.
 */
@Documented
@Retention(RetentionPolicy.RUNTIME)
@Target({ElementType.METHOD, ElementType.ANNOTATION_TYPE})
@TestTemplate
@ExtendWith(GpuExtension.class)
public @interface OnEachSimulatedCard {}
