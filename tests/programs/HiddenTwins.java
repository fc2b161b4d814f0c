// A hidden class is not the class whose bytes it was made from, though both have one name there.
import java.lang.invoke.MethodHandles;
import java.util.function.IntSupplier;

class Main {
    static class Sound implements IntSupplier {
        int count = 7;

        public int getAsInt() {
            Object other = new Sound();
            return other instanceof Sound sound ? sound.count + count : 0;
        }
    }

    static class PassesForItsTwin implements IntSupplier {
        static PassesForItsTwin shared;

        public int getAsInt() {
            shared = this;
            return 1;
        }
    }

    static class ReadsItsTwin implements IntSupplier {
        static ReadsItsTwin shared;
        int count;

        public int getAsInt() {
            return shared.count;
        }
    }

    public static void main(String[] args) throws Exception {
        for (String name : new String[] {"Sound", "PassesForItsTwin", "ReadsItsTwin"}) {
            byte[] bytes = Main.class.getResourceAsStream("Main$" + name + ".class").readAllBytes();
            try {
                Class<?> hidden = MethodHandles.lookup().defineHiddenClass(bytes, true).lookupClass();
                System.out.println(((IntSupplier) hidden.getDeclaredConstructor().newInstance()).getAsInt());
            } catch (VerifyError e) {
                System.out.println("refused");
            }
        }
    }
}
//> 14
//> refused
//> refused
