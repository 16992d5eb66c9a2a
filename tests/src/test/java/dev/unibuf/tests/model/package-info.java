/**
 * The model test: seeded random programs over the public API, checked call by call against a
 * sequential model. {@link dev.unibuf.tests.model.Rules} is the model, the {@code Moves} classes
 * make the calls, and {@code scripts/model-test} runs it long.
 */
package dev.unibuf.tests.model;
