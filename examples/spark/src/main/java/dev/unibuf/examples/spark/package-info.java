/** A Spark job that scores Arrow batches on each executor's GPU. Start at {@link ScoringJob}. */
@NullMarked
package dev.unibuf.examples.spark;

import org.jspecify.annotations.NullMarked;
