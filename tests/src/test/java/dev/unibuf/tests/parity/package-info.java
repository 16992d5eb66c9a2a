/**
 * Sound kernels, which must give what plain Java does on the simulator and on a card. The card is
 * the judge of the headers that stand in for CUDA's.
 */
package dev.unibuf.tests.parity;
