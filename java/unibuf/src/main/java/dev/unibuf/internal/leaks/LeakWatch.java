package dev.unibuf.internal.leaks;

import java.lang.ref.PhantomReference;
import java.lang.ref.Reference;
import org.jspecify.annotations.Nullable;

/**
 * What to do if an object is forgotten before it is closed. It takes the place of {@link
 * java.lang.ref.Cleaner}, whose one lock all threads would meet at on every allocation and view.
 */
public abstract class LeakWatch extends PhantomReference<Object> {
  final LeakWatchList.Lane lane;
  @Nullable LeakWatch previous;
  @Nullable LeakWatch next;

  protected LeakWatch(Object watched, LeakWatchList list) {
    super(watched, Reclaimer.QUEUE);
    lane = list.currentLane();
  }

  /** Starts watching {@code watched}. Other threads can see this object from here on. */
  public final void start(Object watched) {
    try {
      lane.add(this);
    } finally {
      Reference.reachabilityFence(watched);
    }
  }

  public final boolean isActive() {
    return lane.contains(this);
  }

  /** Stops watching. Exactly one caller gets true. */
  public boolean cancel() {
    return lane.remove(this);
  }

  /** Returns whether nobody can close the object any more, though it may still be reachable. */
  protected boolean isAbandoned() {
    return false;
  }

  /** Releases what the forgotten object held. It must not wait for the GPU. */
  protected abstract void reclaim();
}
