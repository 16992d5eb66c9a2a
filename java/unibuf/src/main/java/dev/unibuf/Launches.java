package dev.unibuf;

import dev.unibuf.internal.bridge.Codes;
import dev.unibuf.internal.bridge.Codes.NumberType;
import dev.unibuf.internal.bridge.Layouts;
import dev.unibuf.internal.bridge.Layouts.KernelArgument;
import dev.unibuf.internal.bridge.Layouts.KernelArgument.Scalar;
import dev.unibuf.internal.bridge.Native;
import dev.unibuf.internal.bridge.WordWriter;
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
    WordWriter out = new WordWriter();
    new Layouts.Launch(module, kernel.index, shape.layout).writeTo(out);
    out.write(Objects.requireNonNull(arguments, "arguments").length);
    for (int i = 0; i < arguments.length; i++) {
      Object argument = arguments[i];
      if (argument instanceof Use use) {
        new KernelArgument.Pointer(launch.use(use.range), use.intent).writeTo(out);
      } else if (argument instanceof Span span) {
        new KernelArgument.Pointer(launch.use(span.range()), Codes.Intent.WRITE).writeTo(out);
      } else if (argument instanceof Integer value) {
        new Scalar(NumberType.INT, Integer.toUnsignedLong(value)).writeTo(out);
      } else if (argument instanceof Float value) {
        long bits = Integer.toUnsignedLong(Float.floatToRawIntBits(value));
        new Scalar(NumberType.FLOAT, bits).writeTo(out);
      } else {
        rarer(launch, argument, i, kernel).writeTo(out);
      }
    }
    launch.run((on, ticket) -> Native.launch(on, out, ticket));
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

  /** Takes the other types. They are apart, so that the JIT makes no object for the usual ones. */
  private static KernelArgument rarer(
      Operation launch, @Nullable Object argument, int index, Kernel kernel) {
    if (argument instanceof Texture texture) {
      return new KernelArgument.Binding(launch.use(texture.entry));
    } else if (argument instanceof Surface surface) {
      return new KernelArgument.Binding(launch.use(surface.entry));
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
    } else if (argument instanceof byte[] bytes) {
      return new KernelArgument.Struct(bytes);
    } else if (argument instanceof List<?> rows) {
      return table(launch, rows, index, kernel);
    }
    throw refusal(argument, "argument %d of %s".formatted(index, kernel.call));
  }

  private static RuntimeException refusal(@Nullable Object argument, String which) {
    if (argument == null) {
      return new NullPointerException(which + " is null: pass 0L for a null pointer.");
    } else if (argument instanceof GpuArray || argument instanceof Box) {
      return new IllegalArgumentException(
          "%s is %s, which is no pointer. Pass the array's newTexture or newSurface, or a Region."
              .formatted(which, argument));
    }
    return new IllegalArgumentException(
        ("%s is a %s. Pass a Region, a Use, a List of those, a primitive value, or a struct's bytes"
                + " as a byte[]. Upload an array to a region first.")
            .formatted(which, argument.getClass().getTypeName()));
  }
}
