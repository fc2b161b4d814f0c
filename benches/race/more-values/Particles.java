/**
 * A fountain of sparks. Each particle is a value made of three smaller ones, in floats, and is replaced in place.
 */
public final class Particles {
    _ByValue record Vec(float x, float y, float z) {
        Vec plus(Vec other) { return new Vec(x + other.x, y + other.y, z + other.z); }
        Vec times(float factor) { return new Vec(x * factor, y * factor, z * factor); }
        Vec withY(float newY) { return new Vec(x, newY, z); }
    }

    _ByValue record Life(short age, short span) {
        Life older() { return new Life((short) (age + 1), span); }
        boolean over() { return age >= span; }
    }

    _ByValue record Particle(Vec position, Vec velocity, Life life) {
        Particle advance(Vec force, float dt) {
            Vec faster = velocity.plus(force.times(dt)).times(0.995f);
            return new Particle(position.plus(faster.times(dt)), faster, life.older());
        }

        Particle bounce() {
            return new Particle(position.withY(-position.y()), velocity.withY(velocity.y() * -0.6f), life);
        }
    }

    private static final Vec GRAVITY = new Vec(0, -9.81f, 0);

    private final Particle[] launches;
    private final Particle[] sparks;
    private final int steps;
    private Vec wind;

    Particles(boolean small) {
        launches = new Particle[small ? 1_000 : 40_000];
        sparks = new Particle[launches.length];
        steps = small ? 60 : 100;
        Rng rng = new Rng();
        for (int i = 0; i < launches.length; i++) {
            Vec velocity = new Vec(rng.below(400) / 100f - 2, rng.below(500) / 100f + 1, rng.below(400) / 100f - 2);
            Life life = new Life((short) 0, (short) (20 + rng.below(70)));
            launches[i] = new Particle(new Vec(0, 0.5f, 0), velocity, life);
        }
    }

    private void step(float dt) {
        for (int i = 0; i < sparks.length; i++) {
            sparks[i] = sparks[i].advance(GRAVITY.plus(wind), dt);
            if (sparks[i].life().over()) {
                sparks[i] = launches[i];
            } else if (sparks[i].position().y() < 0) {
                sparks[i] = sparks[i].bounce();
            }
        }
    }

    long round() {
        System.arraycopy(launches, 0, sparks, 0, sparks.length);
        for (int i = 0; i < steps; i++) {
            wind = new Vec(i % 17 * 0.1f, 0, i % 5 * -0.2f);
            step(0.02f);
        }
        long checksum = 0;
        for (Particle spark : sparks) {
            Vec at = spark.position();
            checksum = checksum * 31 + Float.floatToRawIntBits(at.x() + at.y() + at.z()) + spark.life().age();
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
        Particles work = new Particles(args.length > 1 && args[1].equals("small"));
        for (int i = 0; i < rounds; i++) {
            long start = System.nanoTime();
            long checksum = work.round();
            long elapsed = System.nanoTime() - start;
            System.out.println("round " + i + " " + elapsed + " " + checksum);
        }
    }
}
