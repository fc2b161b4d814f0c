import static java.lang.foreign.ValueLayout.*;

import java.lang.foreign.*;
import java.lang.invoke.*;
import java.util.Arrays;

// java.lang.foreign calls the C library, and the C library calls back.
public class ForeignCalls {
    static final Linker LINKER = Linker.nativeLinker();

    @SuppressWarnings("restricted")
    static MethodHandle link(String name, FunctionDescriptor type, Linker.Option... options) {
        return LINKER.downcallHandle(LINKER.defaultLookup().findOrThrow(name), type, options);
    }

    @SuppressWarnings("restricted")
    static MemorySegment stub(String name, FunctionDescriptor type) throws ReflectiveOperationException {
        MethodHandle target = MethodHandles.lookup().findStatic(ForeignCalls.class, name, type.toMethodType());
        return LINKER.upcallStub(target, type, Arena.global());
    }

    static int compare(MemorySegment a, MemorySegment b) {
        System.gc();
        return a.get(JAVA_INT, 0) - b.get(JAVA_INT, 0);
    }

    static MemorySegment same(MemorySegment pair) {
        return pair;
    }

    static float sum(byte a, long b, long c, long d, long e, long f, short g, float h, int i) {
        return a + b + c + d + e + f + g + h + i;
    }

    static long onNewThread(long argument) {
        return Thread.currentThread().isDaemon() ? argument + 1 : 0;
    }

    @SuppressWarnings("restricted")
    public static void main(String[] args) throws Throwable {
        try (Arena arena = Arena.ofShared()) {
            System.out.println(link("ldexp", FunctionDescriptor.of(JAVA_DOUBLE, JAVA_DOUBLE, JAVA_INT)).invoke(1.5, 3));
            MemorySegment inHeap = MemorySegment.ofArray("--four\0".getBytes()).asSlice(2);
            System.out.println(link("strlen", FunctionDescriptor.of(JAVA_LONG, ADDRESS), Linker.Option.critical(true)).invoke(inHeap));

            MemorySegment text = arena.allocate(99);
            var printing = FunctionDescriptor.of(JAVA_INT, ADDRESS, ADDRESS, JAVA_DOUBLE, JAVA_INT, JAVA_INT, JAVA_INT, JAVA_INT, JAVA_INT);
            link("sprintf", printing, Linker.Option.firstVariadicArg(2))
                    .invoke(text, arena.allocateFrom("%.1f %d %d %d %d %d"), 0.5, 1, 2, 3, 4, -5);
            System.out.println(text.getString(0));

            MemorySegment state = arena.allocate(Linker.Option.captureStateLayout());
            Object closed = link("close", FunctionDescriptor.of(JAVA_INT, JAVA_INT), Linker.Option.captureCallState("errno")).invoke(state, -1);
            System.out.println(closed + " errno " + state.get(JAVA_INT, 0));

            MemorySegment numbers = arena.allocateFrom(JAVA_INT, 3, -1, 2);
            AddressLayout toInt = ADDRESS.withTargetLayout(JAVA_INT);
            link("qsort", FunctionDescriptor.ofVoid(ADDRESS, JAVA_LONG, JAVA_LONG, ADDRESS))
                    .invoke(numbers, 3, 4, stub("compare", FunctionDescriptor.of(JAVA_INT, toInt, toInt)));
            System.out.println(Arrays.toString(numbers.toArray(JAVA_INT)));

            var quotient = FunctionDescriptor.of(MemoryLayout.structLayout(JAVA_LONG, JAVA_LONG), JAVA_LONG, JAVA_LONG);
            System.out.println(Arrays.toString(((MemorySegment) link("ldiv", quotient).invoke(arena, 17, 5)).toArray(JAVA_LONG)));
            for (ValueLayout first : new ValueLayout[] {JAVA_LONG, JAVA_DOUBLE}) {
                for (ValueLayout second : new ValueLayout[] {JAVA_LONG, JAVA_DOUBLE}) {
                    StructLayout pair = MemoryLayout.structLayout(first, second);
                    var type = FunctionDescriptor.of(pair, pair);
                    Object back = LINKER.downcallHandle(stub("same", type), type).invoke(arena, arena.allocateFrom(JAVA_LONG, 7, 8));
                    System.out.println(Arrays.toString(((MemorySegment) back).toArray(JAVA_LONG)));
                }
            }
            var many = FunctionDescriptor.of(JAVA_FLOAT, JAVA_BYTE, JAVA_LONG, JAVA_LONG, JAVA_LONG, JAVA_LONG, JAVA_LONG, JAVA_SHORT, JAVA_FLOAT, JAVA_INT);
            System.out.println(LINKER.downcallHandle(stub("sum", many), many).invoke((byte) -1, 2, 3, 4, 5, 6, (short) -7, 0.5f, 90));

            MemorySegment word = arena.allocate(JAVA_LONG);
            link("pthread_create", FunctionDescriptor.of(JAVA_INT, ADDRESS, JAVA_LONG, ADDRESS, JAVA_LONG))
                    .invoke(word, 0, stub("onNewThread", FunctionDescriptor.of(JAVA_LONG, JAVA_LONG)), 41);
            link("pthread_join", FunctionDescriptor.of(JAVA_INT, JAVA_LONG, ADDRESS)).invoke(word.get(JAVA_LONG, 0), word);
            System.out.println(word.get(JAVA_LONG, 0));
        }
    }
}
//> 12.0
//> 4
//> 0.5 1 2 3 4 -5
//> -1 errno 9
//> [-1, 2, 3]
//> [3, 2]
//> [7, 8]
//> [7, 8]
//> [7, 8]
//> [7, 8]
//> 102.5
//> 42
