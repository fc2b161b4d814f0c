package byval.javac;

import com.sun.tools.javac.util.Context;
import java.lang.reflect.AccessibleObject;
import java.lang.reflect.Field;
import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Method;
import java.util.Map;

/** Reaches the few members of javac that are not public. All of the plugin's reflection is here. */
final class Internals {
    private Internals() {}

    private interface Access {
        Object run() throws ReflectiveOperationException;
    }

    static Object get(Object owner, String field) {
        return attempt(() -> field(owner.getClass(), field).get(owner));
    }

    static void set(Object owner, String field, Object value) {
        attempt(() -> {
            field(owner.getClass(), field).set(owner, value);
            return null;
        });
    }

    /** Calls the method of {@code type} that has this name and as many parameters as there are arguments. */
    static Object call(Class<?> type, Object owner, String name, Object... arguments) {
        return attempt(() -> {
            for (Method method : type.getDeclaredMethods()) {
                if (method.getName().equals(name) && method.getParameterCount() == arguments.length) {
                    return open(method).invoke(owner, arguments);
                }
            }
            throw new NoSuchMethodException(name);
        });
    }

    /** Calls the only constructor of {@code type}. */
    static <T> T construct(Class<T> type, Object... arguments) {
        return type.cast(attempt(() -> open(type.getDeclaredConstructors()[0]).newInstance(arguments)));
    }

    /** Empties a component's place in the context, so that a subclass can register there. */
    static void forget(Context context, Class<?> component, String keyField) {
        Object key = attempt(() -> field(component, keyField).get(null));
        ((Map<?, ?>) get(context, "ht")).remove(key);
    }

    private static Field field(Class<?> type, String name) throws NoSuchFieldException {
        for (Class<?> owner = type; owner != null; owner = owner.getSuperclass()) {
            for (Field field : owner.getDeclaredFields()) {
                if (field.getName().equals(name)) {
                    return open(field);
                }
            }
        }
        throw new NoSuchFieldException(name);
    }

    private static <T extends AccessibleObject> T open(T member) {
        member.setAccessible(true);
        return member;
    }

    private static Object attempt(Access access) {
        try {
            return access.run();
        } catch (InvocationTargetException e) {
            throw e.getCause() instanceof RuntimeException cause ? cause : new IllegalStateException(e.getCause());
        } catch (ReflectiveOperationException e) {
            throw ByValuePlugin.unfitJdk(e);
        }
    }
}
