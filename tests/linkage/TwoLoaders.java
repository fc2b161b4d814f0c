import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.util.List;

/** Runs each case in a loader of its own, which either shares Token and Coin with its parent or has its own. */
class Main {
    public static class Token {}

    public static _ByValue record Coin(long cents) {}

    public interface Sink {
        void take(Token token);
    }

    public static class Library {
        public static Token[] tokens = {new Token()};

        public static Token make() {
            return new Token();
        }

        public static void spend(Coin coin) {}

        public void take(Token token) {}
    }

    public static class Calls {
        static {
            new Token();
            Library.make();
        }
    }

    public static class Reads {
        static {
            Library.tokens[0] = new Token();
        }
    }

    public static class Overrides extends Library {
        static {
            new Token();
        }

        @Override
        public void take(Token token) {}
    }

    public static class Implements implements Sink {
        static {
            new Token();
        }

        @Override
        public void take(Token token) {}
    }

    public interface OwnSink {
        void take(Token token);
    }

    public static class Inherits extends Library implements OwnSink {
        static {
            new Token();
        }
    }

    public static class LoadsLate {
        static {
            Library.make();
            new Token();
        }
    }

    public static class PassesValue {
        static {
            Library.spend(new Coin(1));
        }
    }

    static class Child extends ClassLoader {
        private final List<String> own;

        Child(String... own) {
            this.own = List.of(own);
        }

        @Override
        protected Class<?> loadClass(String name, boolean resolve) throws ClassNotFoundException {
            if (!own.contains(name.replace("Main$", ""))) {
                return super.loadClass(name, resolve);
            }
            try (InputStream file = getSystemResourceAsStream(name + ".class")) {
                byte[] bytes = file.readAllBytes();
                return defineClass(name, bytes, 0, bytes.length);
            } catch (IOException e) {
                throw new UncheckedIOException(e);
            }
        }
    }

    static String attempt(String name, Child loader) throws ClassNotFoundException {
        try {
            Class.forName("Main$" + name, true, loader);
            return "ok";
        } catch (LinkageError e) {
            return e.getClass().getSimpleName();
        }
    }

    public static void main(String[] args) throws ClassNotFoundException {
        Library.spend(new Coin(0));
        for (String name : List.of("Calls", "Reads", "Overrides", "Implements", "Inherits", "LoadsLate", "PassesValue")) {
            String shared = attempt(name, new Child(name, "OwnSink"));
            String split = attempt(name, new Child(name, "OwnSink", "Token", "Coin"));
            System.out.println(name + ": " + shared + " when shared, " + split + " when split");
        }
    }
}
