package dev.unibuf.internal.ledger;

import dev.unibuf.internal.bridge.Layouts;
import dev.unibuf.internal.bridge.Native;
import java.lang.ref.Reference;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;

/** The variables of one module that have been asked for. They end with it. */
public final class Variables {
  private final Entry module;
  private final Map<Long, Entry> byHandle = new ConcurrentHashMap<>();

  public Variables(Entry module) {
    this.module = module;
  }

  /** Returns the one entry of the variable that has this name, among others. */
  public Entry find(String name) {
    try {
      Entry variable = entryOf(Native.findVariable(module.handleFor("global()"), name), name);
      if (!module.isOpen()) {
        variable.close();
      }
      return variable;
    } finally {
      Reference.reachabilityFence(this);
    }
  }

  private synchronized Entry entryOf(Layouts.Variable found, String name) {
    Entry variable = byHandle.get(found.memory());
    if (variable == null) {
      variable = Entry.own(module.gpu, found.memory(), found.size(), EntryKind.VARIABLE, name);
      variable.kept = module;
      byHandle.put(found.memory(), variable);
    }
    return variable;
  }

  /** Call this once the module is closed. */
  public void close() {
    byHandle.values().forEach(Entry::close);
  }
}
