package dev.unibuf;

import dev.unibuf.internal.bridge.Codes;
import dev.unibuf.internal.bridge.Codes.NumberType;
import dev.unibuf.internal.bridge.Layouts;
import dev.unibuf.internal.bridge.Layouts.KernelArgument;
import dev.unibuf.internal.bridge.Layouts.KernelArgument.Scalar;
import dev.unibuf.internal.bridge.Native;
import dev.unibuf.internal.ledger.OpenStream;
import dev.unibuf.internal.ledger.Operation;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** Turns a launch's arguments into those that the bridge takes. */
final class Launches {
  private Launches() {}

  static void launch(OpenStream stream, Kernel kernel, LaunchShape shape, Object[] arguments) {
    Operation launch = new Operation(stream, Objects.requireNonNull(kernel, "kernel").call);
    long module = launch.use(kernel.module);
    Objects.requireNonNull(shape, "shape");
    List<KernelArgument> converted =
        new ArrayList<>(Objects.requireNonNull(arguments, "arguments").length);
    for (int i = 0; i < arguments.length; i++) {
      Object argument = arguments[i];
      if (argument == null) {
        throw new NullPointerException(
            "argument %d of %s is null: pass 0L for a null pointer.".formatted(i, kernel.call));
      }
      if (argument instanceof GpuArray || argument instanceof Box) {
        throw new IllegalArgumentException(
            "argument %d of %s is %s, which is no pointer. Pass the array's newTexture or newSurface, or a Region."
                .formatted(i, kernel.call, argument));
      }
      KernelArgument known =
          argument instanceof List<?> rows
              ? table(launch, rows, i, kernel)
              : convert(launch, argument);
      if (known == null) {
        throw new IllegalArgumentException(
            ("argument %d of %s is a %s. Pass a Region, a Use, a List of those, a primitive value,"
                    + " or a struct's bytes as a byte[]. Upload an array to a region first.")
                .formatted(i, kernel.call, argument.getClass().getTypeName()));
      }
      converted.add(known);
    }
    Layouts.Launch what = new Layouts.Launch(module, kernel.index, shape.layout, converted);
    launch.run((on, ticket) -> Native.launch(on, what, ticket));
    kernel.noteLaunch();
  }

  private static KernelArgument table(Operation launch, List<?> given, int index, Kernel kernel) {
    List<Layouts.Use> rows = new ArrayList<>(given.size());
    for (Object row : given) {
      if (row instanceof Use use) {
        rows.add(use.addTo(launch));
      } else if (row instanceof Span span) {
        rows.add(Use.readWrite(span).addTo(launch));
      } else {
        String refusal =
            ("row %d of argument %d of %s is %s. A List is a table of pointers, so each row is a"
                    + " Region or a Use. For a row that is not used, pass a slice of 0 bytes.")
                .formatted(
                    rows.size(),
                    index,
                    kernel.call,
                    row == null ? "null" : "a " + row.getClass().getTypeName());
        throw row == null
            ? new NullPointerException(refusal)
            : new IllegalArgumentException(refusal);
      }
    }
    return new KernelArgument.Table(rows);
  }

  /** Returns null for a type that no kernel takes. */
  private static @Nullable KernelArgument convert(Operation launch, Object argument) {
    if (argument instanceof Use use) {
      return new KernelArgument.Pointer(launch.use(use.range), use.access());
    } else if (argument instanceof Span span) {
      return new KernelArgument.Pointer(launch.use(span.range()), Codes.Access.WRITE);
    } else if (argument instanceof Texture texture) {
      return new KernelArgument.Binding(launch.use(texture.entry));
    } else if (argument instanceof Surface surface) {
      return new KernelArgument.Binding(launch.use(surface.entry));
    } else if (argument instanceof Integer value) {
      return new Scalar(NumberType.INT, Integer.toUnsignedLong(value));
    } else if (argument instanceof Float value) {
      return new Scalar(NumberType.FLOAT, Integer.toUnsignedLong(Float.floatToRawIntBits(value)));
    } else if (argument instanceof Long value) {
      return new Scalar(NumberType.LONG, value);
    } else if (argument instanceof Double value) {
      return new Scalar(NumberType.DOUBLE, Double.doubleToRawLongBits(value));
    } else if (argument instanceof Short value) {
      return new Scalar(NumberType.SHORT, Short.toUnsignedLong(value));
    } else if (argument instanceof Character value) {
      return new Scalar(NumberType.CHAR, value);
    } else if (argument instanceof Byte value) {
      return new Scalar(NumberType.BYTE, Byte.toUnsignedLong(value));
    } else if (argument instanceof Boolean value) {
      return new Scalar(NumberType.BOOLEAN, value ? 1 : 0);
    }
    return argument instanceof byte[] bytes ? new KernelArgument.Struct(bytes) : null;
  }
}
