package shop;

import com.fasterxml.jackson.databind.ObjectMapper;
import java.util.List;
import java.util.Map;
import org.springframework.boot.SpringApplication;
import org.springframework.boot.autoconfigure.SpringBootApplication;
import org.springframework.boot.context.event.ApplicationReadyEvent;
import org.springframework.boot.context.properties.ConfigurationProperties;
import org.springframework.boot.context.properties.EnableConfigurationProperties;
import org.springframework.cloud.context.scope.refresh.RefreshScopeRefreshedEvent;
import org.springframework.context.event.EventListener;

/** An application that knows nothing of Zabra. It prints its settings when it starts and after each refresh. */
@SpringBootApplication
@EnableConfigurationProperties(Orders.Shop.class)
public class Orders {
  @ConfigurationProperties("shop")
  public static class Shop {
    private String greeting;
    private long accountId;
    private List<String> hosts;
    private Map<String, String> db;

    public void setGreeting(String greeting) { this.greeting = greeting; }
    public void setAccountId(long accountId) { this.accountId = accountId; }
    public void setHosts(List<String> hosts) { this.hosts = hosts; }
    public void setDb(Map<String, String> db) { this.db = db; }
  }

  private final Shop shop;

  Orders(Shop shop) {
    this.shop = shop;
  }

  @EventListener({ApplicationReadyEvent.class, RefreshScopeRefreshedEvent.class})
  void print() throws Exception {
    var shown = Map.of("greeting", shop.greeting, "accountId", "" + shop.accountId, "hosts", shop.hosts, "db", shop.db);
    System.out.println("settings " + new ObjectMapper().writeValueAsString(shown));
  }

  public static void main(String[] args) throws Exception {
    SpringApplication.run(Orders.class, args);
    // It ends with the test that started it.
    System.in.read();
    System.exit(0);
  }
}
