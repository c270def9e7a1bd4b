//! The words of visitors' pages. A language model made the translations.

use firn_core::visit::negotiate;

/// Each text is HTML. A pair is a title and what stands below it.
pub struct Language {
    pub tag: &'static str,
    pub home: [&'static str; 2],
    pub unknown: [&'static str; 2],
    pub expired: &'static str,
    pub spent: &'static str,
    pub withdrawn: &'static str,
    pub ask: &'static str,
    pub blocked: [&'static str; 2],
    pub unavailable: [&'static str; 2],
    pub shared: &'static str,
    pub limited: &'static str,
    pub press: &'static str,
    pub open: &'static str,
    pub locked: [&'static str; 2],
    pub password: &'static str,
    pub wrong_password: &'static str,
    pub too_many: &'static str,
    /// A title, and then what can follow the short URL.
    pub preview: [&'static str; 5],
}

/// The first that covers a language answers for it.
#[rustfmt::skip]
static OFFERED: [(&str, &Language); 17] = [
    ("en", &ENGLISH), ("ar", &ARABIC), ("fr", &FRENCH), ("de", &GERMAN),
    ("hi", &HINDI), ("id", &INDONESIAN), ("it", &ITALIAN), ("ja", &JAPANESE),
    ("pt", &PORTUGUESE), ("ru", &RUSSIAN), ("es", &SPANISH), ("zh-Hans", &SIMPLIFIED_CHINESE),
    ("zh-Hant", &TRADITIONAL_CHINESE), ("zh-TW", &TRADITIONAL_CHINESE), ("zh-HK", &TRADITIONAL_CHINESE), ("zh-MO", &TRADITIONAL_CHINESE),
    ("zh", &SIMPLIFIED_CHINESE),
];

impl Language {
    /// By `Accept-Language`.
    pub fn for_header(header: &str) -> &'static Self {
        negotiate(header, &OFFERED, |(tag, _)| tag).map_or(&ENGLISH, |(_, language)| language)
    }
}

#[rustfmt::skip]
pub static ENGLISH: Language = Language {
    tag: "en",
    home: ["This is a home for short links", "A short link has a code after the slash. Check that you have the whole address."],
    unknown: ["There is no link here", "Check the address for a typing mistake. Capital letters can matter."],
    expired: "This link has expired",
    spent: "This link has been used up",
    withdrawn: "This link is no longer available",
    ask: "Whoever shared it with you may have a newer one.",
    blocked: ["This link has been blocked", "It led to a site that this service does not send people to."],
    unavailable: ["This link cannot be opened just now", "The trouble is on our side. Please try again in a moment."],
    shared: "Someone has shared a link with you",
    limited: "It can be opened only a limited number of times.",
    press: "Press the button to go on.",
    open: "Open the link",
    locked: ["This link has a password", "Enter the password that you were given with it."],
    password: "Password",
    wrong_password: "That password is not right. Try again.",
    too_many: "Too many wrong passwords. Wait a minute, then try again.",
    preview: [
        "Where this link goes", "leads to", "or, for some visitors, to",
        "has a password, so its destination is not shown.",
        "can be opened only a limited number of times, so its destination is not shown.",
    ],
};

#[rustfmt::skip]
static ARABIC: Language = Language {
    tag: "ar",
    home: ["هذا موقع للروابط المختصرة", "يحتوي الرابط المختصر على رمز بعد الشرطة المائلة. تأكد من أن العنوان كامل."],
    unknown: ["لا يوجد رابط هنا", "تحقق من عدم وجود خطأ في كتابة العنوان. قد تختلف الأحرف الكبيرة عن الصغيرة."],
    expired: "انتهت صلاحية هذا الرابط",
    spent: "تم استنفاد هذا الرابط",
    withdrawn: "لم يعد هذا الرابط متاحًا",
    ask: "قد يكون لدى من شاركه معك رابط أحدث.",
    blocked: ["تم حظر هذا الرابط", "كان يؤدي إلى موقع لا توجّه هذه الخدمة الزوار إليه."],
    unavailable: ["يتعذر فتح هذا الرابط الآن", "المشكلة من جانبنا. يُرجى المحاولة بعد قليل."],
    shared: "شارك أحدهم رابطًا معك",
    limited: "يمكن فتحه عددًا محدودًا من المرات فقط.",
    press: "اضغط على الزر للمتابعة.",
    open: "فتح الرابط",
    locked: ["هذا الرابط محمي بكلمة مرور", "أدخل كلمة المرور التي حصلت عليها معه."],
    password: "كلمة المرور",
    wrong_password: "كلمة المرور غير صحيحة. حاول مرة أخرى.",
    too_many: "محاولات خاطئة كثيرة. انتظر دقيقة ثم حاول مرة أخرى.",
    preview: [
        "إلى أين يؤدي هذا الرابط", "يؤدي إلى", "أو، لبعض الزوار، إلى",
        "محمي بكلمة مرور، لذلك لا تظهر وجهته.",
        "يمكن فتحه عددًا محدودًا من المرات فقط، لذلك لا تظهر وجهته.",
    ],
};

#[rustfmt::skip]
static SIMPLIFIED_CHINESE: Language = Language {
    tag: "zh-Hans",
    home: ["这里是短链接服务", "短链接的斜杠后面有一段代码。请检查地址是否完整。"],
    unknown: ["此链接不存在", "请检查地址是否输入有误，并注意大小写。"],
    expired: "此链接已过期",
    spent: "此链接的使用次数已用完",
    withdrawn: "此链接已失效",
    ask: "分享给你的人可能有新的链接。",
    blocked: ["此链接已被屏蔽", "它指向本服务不允许跳转的网站。"],
    unavailable: ["暂时无法打开此链接", "我们这边出了问题，请稍后再试。"],
    shared: "有人与你分享了一个链接",
    limited: "它的打开次数有限。",
    press: "请点击按钮继续。",
    open: "打开链接",
    locked: ["此链接需要密码", "请输入随链接一起收到的密码。"],
    password: "密码",
    wrong_password: "密码不正确，请重试。",
    too_many: "密码错误次数过多，请等待一分钟后再试。",
    preview: [
        "此链接的去向", "将跳转到", "部分访客将跳转到",
        "设有密码，因此不显示目标地址。",
        "打开次数有限，因此不显示目标地址。",
    ],
};

#[rustfmt::skip]
static TRADITIONAL_CHINESE: Language = Language {
    tag: "zh-Hant",
    home: ["這裡是短網址服務", "短網址的斜線後面有一段代碼。請檢查網址是否完整。"],
    unknown: ["此連結不存在", "請檢查網址是否輸入有誤，並注意大小寫。"],
    expired: "此連結已過期",
    spent: "此連結的使用次數已用完",
    withdrawn: "此連結已失效",
    ask: "分享給你的人可能有新的連結。",
    blocked: ["此連結已被封鎖", "它指向本服務不允許前往的網站。"],
    unavailable: ["暫時無法開啟此連結", "我們這邊發生問題，請稍後再試。"],
    shared: "有人與你分享了一個連結",
    limited: "它的開啟次數有限。",
    press: "請按下按鈕繼續。",
    open: "開啟連結",
    locked: ["此連結需要密碼", "請輸入隨連結一起收到的密碼。"],
    password: "密碼",
    wrong_password: "密碼不正確，請再試一次。",
    too_many: "密碼錯誤次數過多，請等待一分鐘後再試。",
    preview: [
        "此連結的去向", "將前往", "部分訪客將前往",
        "設有密碼，因此不顯示目的地。",
        "開啟次數有限，因此不顯示目的地。",
    ],
};

#[rustfmt::skip]
static FRENCH: Language = Language {
    tag: "fr",
    home: ["Ce site héberge des liens courts", "Un lien court comporte un code après la barre oblique. Vérifiez que l’adresse est complète."],
    unknown: ["Ce lien n’existe pas", "Vérifiez que l’adresse ne contient pas de faute de frappe. Les majuscules peuvent compter."],
    expired: "Ce lien a expiré",
    spent: "Ce lien a atteint sa limite d’utilisation",
    withdrawn: "Ce lien n’est plus disponible",
    ask: "La personne qui vous l’a envoyé en a peut-être un plus récent.",
    blocked: ["Ce lien a été bloqué", "Il menait à un site vers lequel ce service ne redirige pas."],
    unavailable: ["Impossible d’ouvrir ce lien pour le moment", "Le problème vient de chez nous. Veuillez réessayer dans un instant."],
    shared: "Quelqu’un a partagé un lien avec vous",
    limited: "Il ne peut être ouvert qu’un nombre limité de fois.",
    press: "Appuyez sur le bouton pour continuer.",
    open: "Ouvrir le lien",
    locked: ["Ce lien est protégé par un mot de passe", "Saisissez le mot de passe qui vous a été donné avec le lien."],
    password: "Mot de passe",
    wrong_password: "Ce mot de passe est incorrect. Réessayez.",
    too_many: "Trop de mots de passe incorrects. Attendez une minute, puis réessayez.",
    preview: [
        "Où mène ce lien", "mène à", "ou, pour certains visiteurs, à",
        "est protégé par un mot de passe. Sa destination n’est donc pas affichée.",
        "ne peut être ouvert qu’un nombre limité de fois. Sa destination n’est donc pas affichée.",
    ],
};

#[rustfmt::skip]
static GERMAN: Language = Language {
    tag: "de",
    home: ["Hier gibt es Kurzlinks", "Ein Kurzlink hat einen Code nach dem Schrägstrich. Prüfen Sie, ob die Adresse vollständig ist."],
    unknown: ["Diesen Link gibt es nicht", "Prüfen Sie die Adresse auf Tippfehler. Groß- und Kleinschreibung kann eine Rolle spielen."],
    expired: "Dieser Link ist abgelaufen",
    spent: "Dieser Link ist aufgebraucht",
    withdrawn: "Dieser Link ist nicht mehr verfügbar",
    ask: "Wer ihn mit Ihnen geteilt hat, hat vielleicht einen neueren.",
    blocked: ["Dieser Link wurde gesperrt", "Er führte zu einer Website, zu der dieser Dienst nicht weiterleitet."],
    unavailable: ["Dieser Link lässt sich gerade nicht öffnen", "Das Problem liegt bei uns. Bitte versuchen Sie es gleich noch einmal."],
    shared: "Jemand hat einen Link mit Ihnen geteilt",
    limited: "Er lässt sich nur begrenzt oft öffnen.",
    press: "Drücken Sie auf die Schaltfläche, um fortzufahren.",
    open: "Link öffnen",
    locked: ["Dieser Link hat ein Passwort", "Geben Sie das Passwort ein, das Sie mit dem Link erhalten haben."],
    password: "Passwort",
    wrong_password: "Das Passwort ist falsch. Versuchen Sie es noch einmal.",
    too_many: "Zu viele falsche Passwörter. Warten Sie eine Minute und versuchen Sie es dann noch einmal.",
    preview: [
        "Wohin dieser Link führt", "führt zu", "oder, für manche Besucher, zu",
        "hat ein Passwort. Deshalb wird das Ziel nicht angezeigt.",
        "lässt sich nur begrenzt oft öffnen. Deshalb wird das Ziel nicht angezeigt.",
    ],
};

#[rustfmt::skip]
static HINDI: Language = Language {
    tag: "hi",
    home: ["यह छोटे लिंक की साइट है", "छोटे लिंक में स्लैश के बाद एक कोड होता है। जाँच लें कि पता पूरा है।"],
    unknown: ["यहाँ कोई लिंक नहीं है", "जाँच लें कि पते में टाइपिंग की कोई गलती न हो। बड़े और छोटे अक्षरों से फ़र्क पड़ सकता है।"],
    expired: "इस लिंक की समय-सीमा खत्म हो गई है",
    spent: "इस लिंक के इस्तेमाल की सीमा पूरी हो गई है",
    withdrawn: "यह लिंक अब उपलब्ध नहीं है",
    ask: "जिसने इसे आपको भेजा है, उसके पास नया लिंक हो सकता है।",
    blocked: ["इस लिंक को ब्लॉक कर दिया गया है", "यह ऐसी साइट पर ले जाता था जहाँ यह सेवा लोगों को नहीं भेजती।"],
    unavailable: ["यह लिंक अभी नहीं खुल सकता", "समस्या हमारी ओर से है। कृपया थोड़ी देर में फिर कोशिश करें।"],
    shared: "किसी ने आपके साथ एक लिंक शेयर किया है",
    limited: "इसे सीमित बार ही खोला जा सकता है।",
    press: "आगे बढ़ने के लिए बटन दबाएँ।",
    open: "लिंक खोलें",
    locked: ["इस लिंक पर पासवर्ड लगा है", "लिंक के साथ मिला पासवर्ड डालें।"],
    password: "पासवर्ड",
    wrong_password: "यह पासवर्ड सही नहीं है। फिर कोशिश करें।",
    too_many: "कई बार गलत पासवर्ड डाला गया। एक मिनट रुककर फिर कोशिश करें।",
    preview: [
        "यह लिंक कहाँ ले जाता है", "यहाँ ले जाता है", "या, कुछ लोगों को, यहाँ",
        "इस पर पासवर्ड लगा है, इसलिए इसका गंतव्य नहीं दिखाया गया है।",
        "इसे सीमित बार ही खोला जा सकता है, इसलिए इसका गंतव्य नहीं दिखाया गया है।",
    ],
};

#[rustfmt::skip]
static INDONESIAN: Language = Language {
    tag: "id",
    home: ["Ini adalah situs tautan pendek", "Tautan pendek memiliki kode setelah garis miring. Pastikan alamatnya lengkap."],
    unknown: ["Tautan ini tidak ada", "Periksa apakah ada salah ketik pada alamatnya. Huruf besar dan kecil dapat berpengaruh."],
    expired: "Tautan ini sudah kedaluwarsa",
    spent: "Tautan ini sudah mencapai batas penggunaan",
    withdrawn: "Tautan ini tidak lagi tersedia",
    ask: "Orang yang membagikannya mungkin punya tautan yang lebih baru.",
    blocked: ["Tautan ini telah diblokir", "Tautan ini mengarah ke situs yang tidak diizinkan oleh layanan ini."],
    unavailable: ["Tautan ini tidak dapat dibuka saat ini", "Masalahnya ada di pihak kami. Silakan coba lagi sebentar lagi."],
    shared: "Seseorang membagikan tautan kepada Anda",
    limited: "Tautan ini hanya dapat dibuka dalam jumlah terbatas.",
    press: "Tekan tombol untuk melanjutkan.",
    open: "Buka tautan",
    locked: ["Tautan ini dilindungi kata sandi", "Masukkan kata sandi yang Anda terima bersama tautan ini."],
    password: "Kata sandi",
    wrong_password: "Kata sandi salah. Coba lagi.",
    too_many: "Terlalu banyak kata sandi yang salah. Tunggu satu menit, lalu coba lagi.",
    preview: [
        "Tujuan tautan ini", "mengarah ke", "atau, bagi sebagian pengunjung, ke",
        "dilindungi kata sandi, jadi tujuannya tidak ditampilkan.",
        "hanya dapat dibuka dalam jumlah terbatas, jadi tujuannya tidak ditampilkan.",
    ],
};

#[rustfmt::skip]
static ITALIAN: Language = Language {
    tag: "it",
    home: ["Questo sito ospita link brevi", "Un link breve ha un codice dopo la barra. Controlla che l’indirizzo sia completo."],
    unknown: ["Questo link non esiste", "Controlla che l’indirizzo non contenga errori. Le maiuscole possono fare la differenza."],
    expired: "Questo link è scaduto",
    spent: "Questo link ha raggiunto il limite di utilizzi",
    withdrawn: "Questo link non è più disponibile",
    ask: "Chi te lo ha inviato potrebbe averne uno più recente.",
    blocked: ["Questo link è stato bloccato", "Portava a un sito verso cui questo servizio non reindirizza."],
    unavailable: ["Al momento non è possibile aprire questo link", "Il problema dipende da noi. Riprova tra poco."],
    shared: "Qualcuno ha condiviso un link con te",
    limited: "Può essere aperto solo un numero limitato di volte.",
    press: "Premi il pulsante per continuare.",
    open: "Apri il link",
    locked: ["Questo link è protetto da password", "Inserisci la password che hai ricevuto insieme al link."],
    password: "Password",
    wrong_password: "La password non è corretta. Riprova.",
    too_many: "Troppe password errate. Attendi un minuto, poi riprova.",
    preview: [
        "Dove porta questo link", "porta a", "oppure, per alcuni visitatori, a",
        "è protetto da password, quindi la destinazione non viene mostrata.",
        "può essere aperto solo un numero limitato di volte, quindi la destinazione non viene mostrata.",
    ],
};

#[rustfmt::skip]
static JAPANESE: Language = Language {
    tag: "ja",
    home: ["短縮リンクのサイトです", "短縮リンクには、スラッシュの後にコードが付きます。アドレスが途中で切れていないかご確認ください。"],
    unknown: ["このリンクは存在しません", "アドレスに入力ミスがないかご確認ください。大文字と小文字が区別される場合があります。"],
    expired: "このリンクは有効期限が切れています",
    spent: "このリンクは利用回数の上限に達しました",
    withdrawn: "このリンクは利用できなくなりました",
    ask: "共有した方が新しいリンクをお持ちかもしれません。",
    blocked: ["このリンクはブロックされています", "このサービスでは転送できないサイトへのリンクです。"],
    unavailable: ["現在このリンクを開けません", "こちら側で問題が発生しています。しばらくしてからもう一度お試しください。"],
    shared: "リンクが共有されました",
    limited: "このリンクを開ける回数には限りがあります。",
    press: "続けるにはボタンを押してください。",
    open: "リンクを開く",
    locked: ["このリンクにはパスワードが必要です", "リンクと一緒に受け取ったパスワードを入力してください。"],
    password: "パスワード",
    wrong_password: "パスワードが正しくありません。もう一度お試しください。",
    too_many: "パスワードの誤りが多すぎます。1分ほど待ってからもう一度お試しください。",
    preview: [
        "このリンクの転送先", "転送先:", "一部の訪問者の転送先:",
        "パスワードが設定されているため、転送先は表示されません。",
        "開ける回数に限りがあるため、転送先は表示されません。",
    ],
};

#[rustfmt::skip]
static PORTUGUESE: Language = Language {
    tag: "pt",
    home: ["Este site hospeda links curtos", "Um link curto tem um código depois da barra. Verifique se o endereço está completo."],
    unknown: ["Este link não existe", "Verifique se há algum erro no endereço. As letras maiúsculas podem fazer diferença."],
    expired: "Este link expirou",
    spent: "Este link atingiu o limite de usos",
    withdrawn: "Este link não está mais disponível",
    ask: "Quem o enviou pode ter um mais recente.",
    blocked: ["Este link foi bloqueado", "Ele levava a um site para o qual este serviço não redireciona."],
    unavailable: ["Não é possível abrir este link agora", "O problema é do nosso lado. Tente novamente em instantes."],
    shared: "Alguém compartilhou um link com você",
    limited: "Ele só pode ser aberto um número limitado de vezes.",
    press: "Pressione o botão para continuar.",
    open: "Abrir o link",
    locked: ["Este link tem uma senha", "Digite a senha que você recebeu com o link."],
    password: "Senha",
    wrong_password: "Senha incorreta. Tente novamente.",
    too_many: "Muitas senhas incorretas. Aguarde um minuto e tente novamente.",
    preview: [
        "Para onde este link leva", "leva a", "ou, para alguns visitantes, a",
        "tem uma senha, por isso o destino não é mostrado.",
        "só pode ser aberto um número limitado de vezes, por isso o destino não é mostrado.",
    ],
};

#[rustfmt::skip]
static RUSSIAN: Language = Language {
    tag: "ru",
    home: ["Это сервис коротких ссылок", "В короткой ссылке после косой черты стоит код. Проверьте, полностью ли указан адрес."],
    unknown: ["Такой ссылки нет", "Проверьте, нет ли в адресе опечатки. Регистр букв может иметь значение."],
    expired: "Срок действия ссылки истёк",
    spent: "Лимит переходов по ссылке исчерпан",
    withdrawn: "Эта ссылка больше недоступна",
    ask: "Возможно, у отправителя есть новая ссылка.",
    blocked: ["Эта ссылка заблокирована", "Она вела на сайт, на который этот сервис не перенаправляет."],
    unavailable: ["Сейчас ссылку открыть не удаётся", "Проблема на нашей стороне. Повторите попытку чуть позже."],
    shared: "С вами поделились ссылкой",
    limited: "Её можно открыть ограниченное число раз.",
    press: "Нажмите кнопку, чтобы продолжить.",
    open: "Открыть ссылку",
    locked: ["Эта ссылка защищена паролем", "Введите пароль, который вы получили вместе со ссылкой."],
    password: "Пароль",
    wrong_password: "Неверный пароль. Попробуйте ещё раз.",
    too_many: "Слишком много неверных паролей. Подождите минуту и попробуйте снова.",
    preview: [
        "Куда ведёт эта ссылка", "ведёт на", "или, для некоторых посетителей, на",
        "защищена паролем, поэтому адрес назначения не показан.",
        "открывается ограниченное число раз, поэтому адрес назначения не показан.",
    ],
};

#[rustfmt::skip]
static SPANISH: Language = Language {
    tag: "es",
    home: ["Este sitio aloja enlaces cortos", "Un enlace corto lleva un código después de la barra. Comprueba que la dirección esté completa."],
    unknown: ["Este enlace no existe", "Comprueba que la dirección esté bien escrita. Las mayúsculas pueden importar."],
    expired: "Este enlace ha caducado",
    spent: "Este enlace ha alcanzado su límite de usos",
    withdrawn: "Este enlace ya no está disponible",
    ask: "Quien lo compartió contigo puede tener uno más reciente.",
    blocked: ["Este enlace ha sido bloqueado", "Llevaba a un sitio al que este servicio no redirige."],
    unavailable: ["No se puede abrir este enlace en este momento", "El problema es nuestro. Inténtalo de nuevo en un momento."],
    shared: "Alguien ha compartido un enlace contigo",
    limited: "Solo se puede abrir un número limitado de veces.",
    press: "Pulsa el botón para continuar.",
    open: "Abrir el enlace",
    locked: ["Este enlace tiene contraseña", "Escribe la contraseña que recibiste con el enlace."],
    password: "Contraseña",
    wrong_password: "La contraseña no es correcta. Inténtalo de nuevo.",
    too_many: "Demasiadas contraseñas incorrectas. Espera un minuto e inténtalo de nuevo.",
    preview: [
        "Adónde lleva este enlace", "lleva a", "o, para algunos visitantes, a",
        "tiene contraseña, así que no se muestra su destino.",
        "solo se puede abrir un número limitado de veces, así que no se muestra su destino.",
    ],
};
