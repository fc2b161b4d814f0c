// An access to a part of a mapped file that has been cut off throws, and the VM lives on.
import java.nio.*;
import java.nio.channels.FileChannel;
import java.nio.file.*;

import static java.nio.file.StandardOpenOption.*;

class Main {
    static void expectFault(String what, Runnable access) throws Exception {
        try {
            access.run();
            // HotSpot may throw a little later.
            Thread.sleep(1);
            System.out.println(what + ": no fault");
        } catch (InternalError e) {
            System.out.println(what + ": fault");
        }
    }

    static long sum(ByteBuffer buffer, int from) {
        long sum = 0;
        for (int i = 0; i < 64; i++) sum += buffer.getInt(from + 4 * i);
        return sum;
    }

    public static void main(String[] args) throws Exception {
        try (var file = FileChannel.open(Files.createTempFile("cut", null), READ, WRITE, DELETE_ON_CLOSE)) {
            ByteBuffer buffer = file.map(FileChannel.MapMode.READ_WRITE, 0, 4 << 20).putInt(0, 1);
            long total = 0;
            for (int i = 0; i < 200_000; i++) total += sum(buffer, 0);
            file.truncate(4096);
            expectFault("get", () -> buffer.get(9000));
            expectFault("put", () -> buffer.putLong(9000, 1));
            expectFault("copy out", () -> buffer.get(0, new byte[4 << 20]));
            expectFault("copy in", () -> buffer.put(8192, new byte[1 << 20]));
            expectFault("hot loop", () -> sum(buffer, 4000));
            expectFault("what is left", () -> sum(buffer, 0));
            System.out.println(total);
        }
    }
}
//> get: fault
//> put: fault
//> copy out: fault
//> copy in: fault
//> hot loop: fault
//> what is left: no fault
//> 200000
