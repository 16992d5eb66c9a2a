package dev.unibuf;

/** unibuf's own threads. None keeps the JVM alive, or holds on to its starter's class loader. */
final class Daemons {
  private Daemons() {}

  static Thread newThread(String name, Runnable task) {
    Thread thread = new Thread(null, task, name, 0, false);
    thread.setDaemon(true);
    thread.setContextClassLoader(null);
    return thread;
  }
}
