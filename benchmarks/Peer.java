import ca.pfv.spmf.algorithms.frequentpatterns.hui_miner.AlgoTHUI;
import java.lang.management.ManagementFactory;
import java.lang.management.MemoryPoolMXBean;
import java.lang.management.MemoryType;
import java.util.List;
import java.util.Scanner;

/** Runs SPMF's THUI in one JVM. For each line "input TAB output TAB k" it prints the seconds and peak heap bytes. */
public class Peer {
    public static void main(String[] arguments) throws Exception {
        List<MemoryPoolMXBean> heap = ManagementFactory.getMemoryPoolMXBeans().stream()
            .filter(pool -> pool.getType() == MemoryType.HEAP).toList();
        for (Scanner jobs = new Scanner(System.in); jobs.hasNextLine(); ) {
            String[] job = jobs.nextLine().split("\t");
            heap.forEach(MemoryPoolMXBean::resetPeakUsage);
            long began = System.nanoTime();
            new AlgoTHUI().runAlgorithm(job[0], job[1], false, Integer.parseInt(job[2]));
            double seconds = (System.nanoTime() - began) / 1e9;
            long peak = heap.stream().mapToLong(pool -> pool.getPeakUsage().getUsed()).sum();
            System.out.println("done " + seconds + " " + peak);
        }
    }
}
