package dev.unibuf;

/** An allocation that the host can reach. */
public interface HostMemory extends Memory, HostRegion {}
