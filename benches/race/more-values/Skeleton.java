/**
 * Poses a tree of bones: quaternions are blended, turned into 4x4 matrices and multiplied down the tree. A matrix is
 * sixteen doubles, more than the registers hold, and passes through recursive calls.
 */
public final class Skeleton {
    _ByValue record Vec4(double x, double y, double z, double w) {
        Vec4 plus(Vec4 other) { return new Vec4(x + other.x, y + other.y, z + other.z, w + other.w); }
        Vec4 times(double factor) { return new Vec4(x * factor, y * factor, z * factor, w * factor); }
        double dot(Vec4 other) { return x * other.x + y * other.y + z * other.z + w * other.w; }
    }

    /** Four columns. */
    _ByValue record Matrix(Vec4 a, Vec4 b, Vec4 c, Vec4 d) {
        Vec4 apply(Vec4 v) { return a.times(v.x()).plus(b.times(v.y())).plus(c.times(v.z())).plus(d.times(v.w())); }
        Matrix times(Matrix m) { return new Matrix(apply(m.a), apply(m.b), apply(m.c), apply(m.d)); }
    }

    _ByValue record Rotation(Vec4 q) {
        Rotation towards(Rotation other, double share) {
            Vec4 mixed = q.times(1 - share).plus(other.q.times(q.dot(other.q) < 0 ? -share : share));
            return new Rotation(mixed.times(1 / Math.sqrt(mixed.dot(mixed))));
        }

        Matrix thenMoveTo(Vec4 origin) {
            double x = q.x(), y = q.y(), z = q.z(), w = q.w();
            return new Matrix(
                    new Vec4(1 - 2 * (y * y + z * z), 2 * (x * y + z * w), 2 * (x * z - y * w), 0),
                    new Vec4(2 * (x * y - z * w), 1 - 2 * (x * x + z * z), 2 * (y * z + x * w), 0),
                    new Vec4(2 * (x * z + y * w), 2 * (y * z - x * w), 1 - 2 * (x * x + y * y), 0),
                    origin);
        }
    }

    static final class Bone {
        final Rotation rest;
        final Rotation bent;
        final Vec4 joint;
        final Bone[] children;

        Bone(Rng rng, int depth) {
            rest = new Rotation(randomPoint(rng));
            bent = new Rotation(randomPoint(rng));
            joint = randomPoint(rng);
            children = new Bone[depth == 0 ? 0 : 1 + rng.below(3)];
            for (int i = 0; i < children.length; i++) children[i] = new Bone(rng, depth - 1);
        }

        /** Poses this bone and those below it, and returns the sum of their tips. */
        Vec4 pose(Matrix parent, double share) {
            Matrix world = parent.times(rest.towards(bent, share).thenMoveTo(joint));
            Vec4 tips = world.apply(new Vec4(0, 1, 0, 1));
            for (Bone child : children) tips = tips.plus(child.pose(world, share));
            return tips;
        }
    }

    private final Bone root = new Bone(new Rng(), 7);
    private final int frames;

    Skeleton(boolean small) {
        frames = small ? 20 : 1500;
    }

    static Vec4 randomPoint(Rng rng) {
        return new Vec4(rng.below(200) / 100.0 - 1, rng.below(200) / 100.0 - 1, rng.below(200) / 100.0 - 1, 1);
    }

    long round() {
        long checksum = 0;
        for (int frame = 0; frame < frames; frame++) {
            Matrix stage = new Rotation(new Vec4(0, 0, 0, 1)).thenMoveTo(new Vec4(frame, 0, 0, 1));
            Vec4 tips = root.pose(stage, (double) frame / frames);
            checksum = checksum * 31 + Double.doubleToRawLongBits(tips.dot(tips));
        }
        return checksum;
    }

    /** A linear congruential generator, so that every runtime sees the same input. */
    static final class Rng {
        private long state = 20140501;

        int below(int bound) {
            state = state * 6364136223846793005L + 1442695040888963407L;
            return (int) (state >>> 33) % bound;
        }
    }

    public static void main(String[] args) {
        int rounds = Integer.parseInt(args[0]);
        Skeleton work = new Skeleton(args.length > 1 && args[1].equals("small"));
        for (int i = 0; i < rounds; i++) {
            long start = System.nanoTime();
            long checksum = work.round();
            long elapsed = System.nanoTime() - start;
            System.out.println("round " + i + " " + elapsed + " " + checksum);
        }
    }
}
