// Ordinary Java, which docs/tutorial.md ports to values. It sums up a day of position reports from a fleet of vans.
import java.util.Arrays;
import java.util.HashMap;
import java.util.Map;
import java.util.Objects;

public class Trips {
    /** Metres east and north of the depot. */
    record Position(double east, double north) {
        Position plus(Offset offset) {
            return new Position(east + offset.east(), north + offset.north());
        }

        Offset minus(Position other) {
            return new Offset(east - other.east, north - other.north);
        }
    }

    record Offset(double east, double north) {
        double length() {
            return Math.sqrt(east * east + north * north);
        }

        double cross(Offset other) {
            return east * other.north - north * other.east;
        }

        Offset times(double factor) {
            return new Offset(east * factor, north * factor);
        }
    }

    /** Where a van was, and when. */
    record Fix(Position position, int second) {
        Leg to(Fix next) {
            return new Leg(next.position.minus(position).length(), next.second - second);
        }
    }

    record Leg(double metres, int seconds) {
        Leg plus(Leg other) {
            return new Leg(metres + other.metres, seconds + other.seconds);
        }

        double speed() {
            return metres / seconds;
        }
    }

    record Bounds(Position low, Position high) {
        Bounds including(Position at) {
            return new Bounds(
                    new Position(Math.min(low.east(), at.east()), Math.min(low.north(), at.north())),
                    new Position(Math.max(high.east(), at.east()), Math.max(high.north(), at.north())));
        }
    }

    /** A square kilometre of the map. */
    record Cell(int column, int row) {
        static Cell of(Position at) {
            return new Cell((int) Math.floor(at.east() / 1000), (int) Math.floor(at.north() / 1000));
        }
    }

    static final class Track {
        private Fix[] fixes = new Fix[16];
        private int size;

        void add(Fix fix) {
            if (size == fixes.length) {
                fixes = Arrays.copyOf(fixes, 2 * size);
            }
            fixes[size++] = fix;
        }

        /** The first fix that follows a leg faster than this, if there is one. */
        Fix firstAbove(double speed) {
            for (int i = 1; i < size; i++) {
                if (fixes[i - 1].to(fixes[i]).speed() > speed) {
                    return fixes[i];
                }
            }
            return null;
        }

        Leg total() {
            Leg total = new Leg(0, 0);
            for (int i = 1; i < size; i++) {
                total = total.plus(fixes[i - 1].to(fixes[i]));
            }
            return total;
        }

        Bounds extend(Bounds bounds) {
            for (int i = 0; i < size; i++) {
                bounds = bounds.including(fixes[i].position());
            }
            return bounds;
        }

        /** Moves each fix halfway towards the middle of its neighbours. */
        Track smoothed() {
            Track smooth = new Track();
            for (int i = 0; i < size; i++) {
                Position here = fixes[i].position();
                Position before = fixes[Math.max(i - 1, 0)].position();
                Position after = fixes[Math.min(i + 1, size - 1)].position();
                Position middle = before.plus(after.minus(before).times(0.5));
                smooth.add(new Fix(here.plus(middle.minus(here).times(0.5)), fixes[i].second()));
            }
            return smooth;
        }

        /** Keeps the fixes that are further than {@code metres} from a straight way between those kept. */
        Track simplified(double metres) {
            Track kept = new Track();
            kept.add(fixes[0]);
            simplify(0, size - 1, metres, kept);
            return kept;
        }

        private void simplify(int first, int last, double metres, Track kept) {
            Position start = fixes[first].position();
            Offset way = fixes[last].position().minus(start);
            int furthest = first;
            double largest = metres * way.length();
            for (int i = first + 1; i < last; i++) {
                double area = Math.abs(way.cross(fixes[i].position().minus(start)));
                if (area > largest) {
                    furthest = i;
                    largest = area;
                }
            }
            if (furthest == first) {
                kept.add(fixes[last]);
            } else {
                simplify(first, furthest, metres, kept);
                simplify(furthest, last, metres, kept);
            }
        }

        /** Counts each time that the van enters a cell. */
        void countVisits(Map<Cell, Integer> visits) {
            Cell previous = Cell.of(fixes[0].position());
            for (int i = 1; i < size; i++) {
                Cell cell = Cell.of(fixes[i].position());
                if (!Objects.equals(cell, previous)) {
                    visits.merge(cell, 1, Integer::sum);
                }
                previous = cell;
            }
        }
    }

    /** Makes up the reports, the same in every run. */
    static final class Receiver {
        private long state = 1;

        private double noise() {
            state = state * 6364136223846793005L + 1442695040888963407L;
            return (state >> 11) / (double) (1L << 52);
        }

        Track drive(int seconds) {
            Track track = new Track();
            Position at = new Position(0, 0);
            Offset velocity = new Offset(0, 0);
            for (int second = 0; second < seconds; second++) {
                velocity = new Offset(velocity.east() + noise(), velocity.north() + noise()).times(0.995);
                at = at.plus(velocity);
                track.add(new Fix(at.plus(new Offset(noise(), noise())), second));
            }
            return track;
        }
    }

    public static void main(String[] args) {
        Track[] fleet = new Track[args.length > 0 ? Integer.parseInt(args[0]) : 10];
        Receiver receiver = new Receiver();
        Arrays.setAll(fleet, van -> receiver.drive(8 * 3600));

        Leg driven = new Leg(0, 0);
        Bounds area = new Bounds(new Position(0, 0), new Position(0, 0));
        Map<Cell, Integer> visits = new HashMap<>();
        int speeding = 0;
        int corners = 0;
        for (Track reported : fleet) {
            Track track = reported.smoothed().smoothed();
            driven = driven.plus(track.total());
            area = track.extend(area);
            track.countVisits(visits);
            corners += track.simplified(50).size;
            if (track.firstAbove(22) != null) {
                speeding++;
            }
        }
        Offset extent = area.high().minus(area.low());
        System.out.println(fleet.length + " vans drove " + Math.round(driven.metres() / 1000) + " km");
        System.out.println("in " + visits.size() + " cells, within " + Math.round(extent.length() / 1000) + " km");
        System.out.println(corners + " corners; " + speeding + " vans went too fast");
    }
}
