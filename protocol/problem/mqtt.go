package problem

import "agentd/internal/health"

// The problems of an outage, which may end at any moment.
var (
	BrokerUnknownHost = ofBroker("unknown_host", "has a name that does not resolve",
		"correct mqtt.broker; a .local name needs Avahi (sudo apt install avahi-daemon)")
	BrokerRefused = ofBroker("refused", "refused the connection",
		`start it (sudo systemctl start mosquitto), or set mqtt.broker to your broker, or to "" to turn MQTT off`)
	BrokerUnreachable = ofBroker("unreachable", "cannot be reached ({2})", "check the network and mqtt.broker")
	BrokerHung        = ofBroker("not_answering", "takes connections but does not answer", "restart it (sudo systemctl restart mosquitto)")
	BrokerLost        = ofBroker("connection_lost", "dropped the connection", "if it does not come back, read the broker's log")
	BrokerUnavailable = ofBroker("hung_up", "says that it is unavailable", "read the broker's log")
	BrokerNotTLS      = ofBroker("hung_up", "did not complete a TLS handshake", "use its TLS port, usually 8883, or tcp:// if it has none")
	BrokerNotMQTT     = ofBroker("hung_up", "hung up, or does not speak MQTT", "check the port; if it is a TLS port, start mqtt.broker with mqtts://")
)

// The problems of a broker that turns this device away.
var (
	BrokerWantsLogin = ofBroker("login_required", "wants a login", "set mqtt.username and mqtt.password_file")
	BrokerBadLogin   = ofBroker("bad_login", "refused the user name or password", "correct mqtt.username, or the password in mqtt.password_file")
	BrokerRejected   = ofBroker("rejected", "turned agentd away ({2})", "let it accept MQTT 3.1.1 clients whose id starts with agentd-")
	BrokerNotAllowed = ofBroker("not_allowed", "accepts the login but not this device's messages",
		"in its access list, let this user read and write {2} and {3}")
)

// The problems of certificates.
var (
	BrokerWantsCertificate = ofBroker("client_certificate_required", "wants a client certificate",
		"set mqtt.tls.cert_file and mqtt.tls.key_file")
	BrokerRefusedCertificate = ofBroker("client_certificate_refused", "refused the client certificate",
		"set mqtt.tls.cert_file to one that is in date and signed by the broker's CA")
	BrokerWrongName = ofBroker("wrong_certificate_name", "has a certificate for another name ({2})",
		"put a name from the certificate's subjectAltName in mqtt.broker, or issue it again with this one")
	BrokerOutOfDate = ofBroker("certificate_out_of_date", "has a certificate that has expired or is not valid yet",
		"check this device's clock with timedatectl, or renew the certificate")
	BrokerUntrusted = ofBroker("untrusted_certificate", "has a certificate that is not trusted ({2})",
		"set mqtt.tls.ca_file to the certificate of the CA that signed it")
)

const fixDuplicateID = "give each its own device.id in the config, or set device.id_from; then: sudo systemctl reload agentd"

// The problems of this device's own MQTT settings.
var (
	MQTTUnreadableFile = &health.Problem{
		Code: "unreadable_file", Message: "mqtt.{1} cannot be read: {2}",
		Fix: "name a file that agentd's user can read, or a credential that the unit loads with LoadCredential=",
	}
	MQTTBadCAFile = &health.Problem{
		Code: "bad_ca_file", Message: "mqtt.tls.ca_file holds no PEM certificate",
		Fix: "name the CA's certificate, which starts with -----BEGIN CERTIFICATE-----",
	}
	MQTTBadKeyPair = &health.Problem{
		Code: "bad_key_pair", Message: "mqtt.tls.cert_file and key_file are not a pair: {1}",
		Fix: "name a PEM certificate and its own key, with no passphrase",
	}
	MQTTDuplicateID = &health.Problem{
		Code: "duplicate_id", Message: `another agentd, on host {1}, also has the id "{2}", so the two overwrite each other's topics`,
		Fix: fixDuplicateID,
	}
	MQTTSharedDiscovery = &health.Problem{
		Code: "duplicate_id", Message: `another agentd, under another topic prefix, also has the id "{1}", so Home Assistant takes the two for one device`,
		Fix: fixDuplicateID,
	}
	MQTTStillOnline = &health.Problem{
		Code: "still_online", Message: "{1} is removed, but its daemon is still online and will put it back",
		Fix: "sudo systemctl stop agentd.socket agentd, then run this again; or set mqtt.discovery to false to keep it out of Home Assistant",
	}
)

// ofBroker declares a problem whose first detail is the broker's URL.
func ofBroker(code, what, fix string) *health.Problem {
	return &health.Problem{Code: code, Message: "the broker at {1} " + what, Fix: fix}
}
